"""Keys derived from the collection's key, for keyed digests and authenticated encryption."""

import hmac
import secrets

from meter.collect.buckets import DIGEST_BITS
from pwdist.errors import SettingError, require_extra

with require_extra("collect"):
    from cryptography.exceptions import InvalidTag
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

MIN_KEY_BYTES = 32
_NONCE_BYTES = 12


class Keys:
    """A separate derived key for each purpose, so that equal ids and passwords are unlinkable.

    Args:
        key: The collection's key, of at least `MIN_KEY_BYTES` bytes.

    Attributes:
        check: A key check value in hex, which identifies the key without revealing it.

    Raises:
        SettingError: `key` is not bytes, or is too short.
    """

    def __init__(self, key: bytes) -> None:
        if not isinstance(key, bytes) or len(key) < MIN_KEY_BYTES:
            raise SettingError(
                f"key must be at least {MIN_KEY_BYTES} random bytes. Generate one with "
                "python -c 'import secrets; print(secrets.token_hex(32))'"
            )

        # The labels are part of the stored format.
        def derive_key(label: bytes) -> bytes:
            return hmac.digest(key, b"pwdist " + label, "sha256")

        self._account_hmac = hmac.new(derive_key(b"account"), digestmod="sha256")
        self._password_hmac = hmac.new(derive_key(b"password"), digestmod="sha256")
        self._encryption_key = derive_key(b"seal")
        self.check = hmac.digest(derive_key(b"key check"), b"", "sha256").hex()

    def hash_account(self, account: bytes) -> int:
        """Return the first 64 bits of the HMAC-SHA-256 of the id `account`."""
        return _compute_digest(self._account_hmac, account)

    def hash_password(self, password: bytes) -> int:
        """Return the first 64 bits of the HMAC-SHA-256 of `password`."""
        return _compute_digest(self._password_hmac, password)

    def encrypt(self, plaintext: bytes, salt: bytes) -> bytes:
        """Encrypt with AES-256-GCM.

        Args:
            plaintext: The data to encrypt.
            salt: The collection's salt, which decryption requires too.

        Returns:
            A random nonce followed by the ciphertext and its tag.
        """
        nonce = secrets.token_bytes(_NONCE_BYTES)
        return nonce + self._create_cipher(salt).encrypt(nonce, plaintext, None)

    def decrypt(self, ciphertext: bytes, salt: bytes) -> bytes:
        """Authenticate and decrypt a result of `encrypt`.

        Args:
            ciphertext: The encrypted data.
            salt: The salt that it was encrypted with.

        Returns:
            The plaintext, or b"" if the data is corrupt or the key or salt differs.
        """
        try:
            return self._create_cipher(salt).decrypt(
                ciphertext[:_NONCE_BYTES], ciphertext[_NONCE_BYTES:], None
            )
        except InvalidTag, ValueError:  # ValueError: too short to contain a nonce
            return b""

    def _create_cipher(self, salt: bytes) -> AESGCM:
        # The salt is part of the key. As associated data it would not be required for decryption.
        return AESGCM(hmac.digest(self._encryption_key, salt, "sha256"))


def _compute_digest(keyed_hmac: hmac.HMAC, message: bytes) -> int:
    # hmac.digest() would release the GIL, and a login could wait 5 ms to reacquire it.
    mac = keyed_hmac.copy()
    mac.update(message)
    return int.from_bytes(mac.digest()[: DIGEST_BITS // 8])
