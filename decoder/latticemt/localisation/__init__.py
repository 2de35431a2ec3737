"""Pre-translating catalogues of any format. Start with `pretranslating.open_catalogues`."""
