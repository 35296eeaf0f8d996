"""Datasets for other people's tools: sharded Parquet with a card. docs/datasets.md describes them."""
