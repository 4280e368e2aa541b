"""How the server was started."""

from dataclasses import dataclass
from ipaddress import ip_address

from smf.domain.errors import BadInput

MEGABYTE = 1_000_000
MOST_JSON_BYTES = 8 * MEGABYTE


@dataclass(frozen=True, slots=True)
class Options:
    host: str = "127.0.0.1"
    names: tuple[str, ...] = ()
    """The host names that it is reached by, beside localhost and plain addresses."""
    tokens: bool | None = None
    """True admits personal tokens only, False also requests with none, and None also the run's own token."""
    identity: str | None = None
    """Whom the run's own token acts as, and under `tokens=False` a request with none."""
    read_only: bool = False
    rate: float = 100
    """Requests a second, for each token."""
    upload_megabytes: int = 200

    def __post_init__(self) -> None:
        if self.is_shared and self.tokens is False:
            raise BadInput(
                "A server that others can reach always needs tokens.",
                "Leave out --no-tokens, or --host and --allow-host.",
            )

    @property
    def is_shared(self) -> bool:
        return bool(self.names) or not is_loopback(self.host)

    @property
    def needs_tokens(self) -> bool:
        return self.tokens is not False

    @property
    def has_own_token(self) -> bool:
        """A shared server has none, so the owner's rights reach neither a network nor a service's log."""
        return self.tokens is None and not self.is_shared


def is_loopback(host: str) -> bool:
    return host == "localhost" or (is_address(host) and ip_address(host).is_loopback)


def is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True
