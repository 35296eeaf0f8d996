"""From sources to clean, deduplicated Parquet."""
