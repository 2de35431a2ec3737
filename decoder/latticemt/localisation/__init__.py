"""Pre-translating PO and XLIFF catalogues. Start with `pretranslating.open_catalogues`."""
