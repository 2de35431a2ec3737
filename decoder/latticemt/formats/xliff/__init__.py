"""XLIFF files: their units and inline elements, and filling their untranslated units."""
