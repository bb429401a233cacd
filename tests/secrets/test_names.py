import pytest

from render.secrets.names import is_secret


@pytest.mark.parametrize(
    "name",
    "password DB_PASSWORD PASSWORD_DB adminpassword jwtSecret SECRET_JWT secretAccessKey KEY_API apikey x-api-key"
    " authToken passphrase SECRET_KEY_BASE ACCESS_TOKEN_SECRET example.com/client-secret smtp.pass"
    " TLS_KEY_PASSWORD".split(),
)
def test_names_of_secrets(name):
    assert is_secret(name, "hunter2") and is_secret(name, 48151623) and is_secret(name, "/hunter2K7MD/bPxRfi")
    assert not any(is_secret(name, value) for value in ("true", True, "", "$(OTHER)", "/etc/shop/db", 1, {}))


@pytest.mark.parametrize(
    "name",
    "secretName existingSecret tlsSecret imagePullSecret passwordFile passwordKey TOKEN_TTL tokenUrl maxTokens key"
    " topologyKey AWS_ACCESS_KEY_ID checksum/secret secrets.example.com/owner rotate-token.sh bypass".split(),
)
def test_names_that_only_speak_of_one(name):
    assert not is_secret(name, "hunter2")
