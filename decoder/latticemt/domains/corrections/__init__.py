"""The log of corrections in a domain's folder. This is light to import, for a server's front."""
