"""What the calls of one HTTP front share."""

from pathlib import Path

import platformdirs

from latticemt_server.config import Config
from latticemt_server.http_front.directions import Directions
from latticemt_server.http_front.documents import Documents
from latticemt_server.http_front.glossaries import Glossaries
from latticemt_server.service import Service


class State:
    """The service, and the glossaries, documents and counts that only HTTP has."""

    def __init__(self, service: Service, config: Config) -> None:
        self.service, self.config = service, config
        names = (config.http_host or config.host, *config.http_names.replace(",", " ").split())
        self.names = {name.lower().removesuffix(".") for name in names}
        folder = config.glossary_folder or platformdirs.user_data_path("latticemt") / "glossaries"
        self.glossaries, self.documents = Glossaries(Path(folder)), Documents()
        self.held_bytes = self.translated_characters = 0
        self._directions: Directions | None = None

    async def directions(self) -> Directions:
        """It waits until the models are loaded."""
        if self._directions is None:
            self._directions = Directions((await self.service.models()).languages(), self.service.domains)
        return self._directions
