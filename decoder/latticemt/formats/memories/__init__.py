"""Reading past translations, as translation tools export them."""
