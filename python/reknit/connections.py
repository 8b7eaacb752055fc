"""Where a run connects: its target, and the sources behind the proxies of its connectors."""

import os
from collections.abc import Mapping
from typing import Literal

from pydantic import Field

from reknit import _core
from reknit._db_config import (
    DBConfig,
    DBType,
    FalkordbConfig,
    Neo4jConfig,
    PostgresConfig,
    Private,
)
from reknit._document import as_value_errors
from reknit.architecture.contract.bindings import Bindings

__all__ = [
    "ApiAuth",
    "ApiGeneralizedConnConfig",
    "DBConfig",
    "DBType",
    "FalkordbConfig",
    "InMemoryConnectionProvider",
    "KafkaConnConfig",
    "KafkaGeneralizedConnConfig",
    "Neo4jConfig",
    "PostgresConfig",
    "PostgresGeneralizedConnConfig",
    "RestApiConnConfig",
]

# A URL, and settings with the keys of a connections file.
_Connection = tuple[str, dict[str, str]]


class ApiAuth(Private):
    auth_type: Literal["bearer", "api_key", "basic", "digest"] | None = None
    token: str | None = Field(default=None, repr=False)
    username: str | None = None
    password: str | None = Field(default=None, repr=False)
    header_name: str | None = None
    prefix: str | None = None


class RestApiConnConfig(Private):
    base_url: str = Field(repr=False)
    auth: ApiAuth | None = None
    proxy_name: str | None = None


class KafkaConnConfig(Private):
    bootstrap_servers: str
    security_protocol: str | None = None
    client_id: str | None = None
    sasl_mechanism: str | None = None
    sasl_username: str | None = None
    sasl_password: str | None = Field(default=None, repr=False)


class PostgresGeneralizedConnConfig(Private):
    config: PostgresConfig

    def connection(self) -> _Connection:
        document = self.config.document()
        with as_value_errors(), document.placing():
            return _core.source_of_db_config(document.text, document.name)


class ApiGeneralizedConnConfig(Private):
    config: RestApiConnConfig

    def connection(self) -> _Connection:
        auth = self.config.auth or ApiAuth()
        return self.config.base_url, auth.model_dump(exclude_none=True)


class KafkaGeneralizedConnConfig(Private):
    config: KafkaConnConfig

    def connection(self) -> _Connection:
        return "", self.config.model_dump(exclude_none=True)


_Config = PostgresGeneralizedConnConfig | ApiGeneralizedConnConfig | KafkaGeneralizedConnConfig


class InMemoryConnectionProvider:
    """Serves only the connectors that it was bound to, as they were then: patch them first."""

    def __init__(self) -> None:
        self.native = _core.Connections()
        self.bind_from_bindings(bindings=Bindings())

    def register_generalized_config(self, *, conn_proxy: str, config: _Config) -> None:
        if not isinstance(config, _Config):
            raise TypeError("wrap the config, as in PostgresGeneralizedConnConfig(config=config)")
        self.native.add(conn_proxy, *config.connection())

    def bind_from_bindings(self, *, bindings: Bindings) -> None:
        self.native.bind(bindings.native, None)

    def bind_single_config_for_bindings(
        self, *, bindings: Bindings, conn_proxy: str, config: _Config
    ) -> None:
        named = {proxy for _, _, _, proxy, *_ in bindings.native.connectors()}
        if others := sorted(named - {conn_proxy, ""}):
            raise ValueError(
                f"the bindings name the proxy '{others[0]}', not only '{conn_proxy}'\n"
                "  hint: register a config for each, and call bind_from_bindings"
            )
        self.register_generalized_config(conn_proxy=conn_proxy, config=config)
        self.native.bind(bindings.native, conn_proxy)

    def register_all_api_configs_from_env(
        self, *, bindings: Bindings, env_prefix_map: Mapping[str, str] | None = None
    ) -> None:
        """Reads MY_API_BASE_URL and the like for the proxy `my-api`, and binds."""
        self._register_from_env(bindings, env_prefix_map or {}, "api", "base_url")

    def register_all_kafka_configs_from_env(
        self, *, bindings: Bindings, env_prefix_map: Mapping[str, str] | None = None
    ) -> None:
        """Reads MY_BUS_BOOTSTRAP_SERVERS and the like for the proxy `my-bus`, and binds."""
        self._register_from_env(bindings, env_prefix_map or {}, "kafka", "bootstrap_servers")

    def _register_from_env(
        self, bindings: Bindings, prefixes: Mapping[str, str], kind: str, address: str
    ) -> None:
        connectors = bindings.native.connectors()
        for proxy in sorted({proxy for own, _, _, proxy, *_ in connectors if own == kind}):
            prefix = prefixes.get(proxy) or _core.variable_for(proxy, "")
            settings = {
                name.removeprefix(prefix).lower(): value
                for name, value in os.environ.items()
                if name.startswith(prefix)
            }
            if not settings.get(address) and not settings.get("url"):
                raise ValueError(f"the proxy '{proxy}' needs {prefix}{address.upper()} to be set")
            self.native.add(proxy, settings.get("url", ""), settings)
        self.bind_from_bindings(bindings=bindings)
