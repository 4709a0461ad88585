"""What `bentoml serve` imports from a Bento, where the listing lies beside this package."""

from pathlib import Path

from toeboard_serving.champions import Champions
from toeboard_serving.guard import token_from_environment
from toeboard_serving.listing import LISTING_FILE
from toeboard_serving.service import create_service
from toeboard_serving.supervisor import configure_process

champions = Champions(Path(__file__).parents[1] / LISTING_FILE)
service = create_service(champions, token_from_environment())
configure_process(service.name)
