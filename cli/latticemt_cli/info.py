"""`latticemt info`: what a server has loaded, and its limits."""

import json

from latticemt_cli.options import Remote


def info(*, remote: Remote) -> None:
    """Print a server's models, domains and limits, as JSON."""
    from latticemt_client.json_mapping import as_dictionary

    with remote.client() as client:
        print(json.dumps(as_dictionary(client.info()), indent=2, ensure_ascii=False))
