"""gettext's PO files: parsing them, and filling their untranslated entries."""
