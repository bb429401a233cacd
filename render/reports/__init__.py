"""Results as text for people, and in the formats that other programs read. Nothing here prints."""
