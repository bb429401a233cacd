"""Container images: references, bundles, and finding, pinning and mirroring the images that objects use."""
