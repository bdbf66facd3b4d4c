"""Signatures, from `cryptography` or else PyNaCl. Only tokens need either."""

from importlib.util import find_spec


def _has_cryptography() -> bool:
    if find_spec("cryptography"):
        return True
    if find_spec("nacl"):
        return False
    raise ImportError("PCA tokens need cryptography or PyNaCl. Install with: pip install 'hutch[amla]'")


def public_key(seed: bytes) -> bytes:
    if _has_cryptography():
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

        return Ed25519PrivateKey.from_private_bytes(seed).public_key().public_bytes_raw()
    from nacl.signing import SigningKey

    return bytes(SigningKey(seed).verify_key)


def sign(seed: bytes, message: bytes) -> bytes:
    if _has_cryptography():
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

        return Ed25519PrivateKey.from_private_bytes(seed).sign(message)
    from nacl.signing import SigningKey

    return bytes(SigningKey(seed).sign(message).signature)


def is_signed(key: bytes, message: bytes, signature: bytes) -> bool:
    if _has_cryptography():
        from cryptography.exceptions import InvalidSignature
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

        try:
            Ed25519PublicKey.from_public_bytes(key).verify(signature, message)
        except InvalidSignature:
            return False
        return True
    from nacl.exceptions import BadSignatureError
    from nacl.signing import VerifyKey

    try:
        VerifyKey(key).verify(message, signature)
    except BadSignatureError:
        return False
    return True
