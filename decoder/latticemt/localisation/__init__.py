"""Pre-translating catalogues and string files of any format. Start with `pretranslating.open_catalogues`."""
