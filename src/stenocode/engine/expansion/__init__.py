"""Expanding a typed line. `decoder.py` joins the parts."""
