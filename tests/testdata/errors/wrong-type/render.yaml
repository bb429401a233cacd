sources: templates/
