"""Finding, training and exporting a backbone."""
