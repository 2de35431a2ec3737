"""The HTTP front of the service: the protocols of translation tools, our own JSON, and the page."""
