"""Carrying a line on, one unit at a time. `outlook.py` joins the parts."""
