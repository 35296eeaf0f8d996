"""Editor events, importers and their store."""
