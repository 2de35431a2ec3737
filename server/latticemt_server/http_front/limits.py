"""The limits of the HTTP front. The manual's page on tools states them."""

MIB = 1 << 20
MAX_HEAD_BYTES = 128 << 10
"""The request line and the headers."""
MAX_TEXT_BYTES = MIB
"""The body of a call with texts, in a tool's protocol."""
MAX_BODY_BYTES = 16 * MIB
"""The body of any other call."""
MAX_HELD_BYTES = 256 * MIB
"""All bodies together, while they are read and answered."""
MAX_FIELDS = 2_000
MAX_CONNECTIONS = 512
HEAD_SECONDS = 20.0
BODY_SECONDS = 120.0

MAX_GLOSSARIES = 1_000
MAX_GLOSSARY_BYTES = 10 * MIB
MAX_GLOSSARIES_BYTES = 256 * MIB
MAX_NAME_CHARACTERS = 1_024

MAX_DOCUMENT_BYTES = 10 * MIB
MAX_DOCUMENTS = 200
MAX_DOCUMENTS_BYTES = 256 * MIB
DOCUMENT_SECONDS = 3_600.0
"""How long a translated document is kept."""
MAX_ALTERNATIVES = 10
