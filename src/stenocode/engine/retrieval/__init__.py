"""Finding code that is like the code at the cursor, in the user's own files. None of it goes into a bundle."""
