"""One module for each file format, with its reader and its writer."""
