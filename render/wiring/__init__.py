"""The wiring model: which container listens where, and what points at it.

`protect`, the checks, the audit and the matrix all read this one model. It is built in one pass, and every question
is answered from an index.
"""

from render.wiring.links import Monitor, Route, Scrape, Service, has_credentials
from render.wiring.model import Wiring
from render.wiring.pods import Pod

__all__ = ["Monitor", "Pod", "Route", "Scrape", "Service", "Wiring", "has_credentials"]
