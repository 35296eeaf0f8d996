"""The gates as editors run them."""
