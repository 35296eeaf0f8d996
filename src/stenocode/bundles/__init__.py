"""Bundles on disk: manifests, lineage, and the local model folder."""
