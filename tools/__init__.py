"""Commands for those who develop Stenocode. They are not part of the installed package."""
