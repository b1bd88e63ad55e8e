from meter.collect.keys import Keys


def test_decrypt_requires_intact_ciphertext_and_same_key_and_salt():
    keys = Keys(b"k" * 32)
    ciphertext = keys.encrypt(b"secret", b"salt")
    assert ciphertext != keys.encrypt(b"secret", b"salt")
    assert keys.decrypt(ciphertext, b"salt") == b"secret"
    assert keys.decrypt(ciphertext, b"SALT") == Keys(b"j" * 32).decrypt(ciphertext, b"salt") == b""
    for index in range(len(ciphertext)):
        flipped = ciphertext[:index] + bytes([ciphertext[index] ^ 1]) + ciphertext[index + 1 :]
        assert keys.decrypt(flipped, b"salt") == keys.decrypt(ciphertext[:index], b"salt") == b""


def test_key_derivation_matches_stored_collections():
    """The expected values are outputs of the released version."""
    keys = Keys(b"k" * 32)
    assert keys.check == "1ced1878bb8f284e5bf15c2b55174c96099258a3f780b951c0f04e74706ea1e0"
    assert keys.hash_account(b"42") == 2956245578998283968
    assert keys.hash_password(b"42") == 11091838568859750283
    ciphertext = "210784afed61791b32de3cba27a21e787743484aedcfef5dcf9c254fd9fce0ed7bac"
    assert keys.decrypt(bytes.fromhex(ciphertext), b"salt") == b"secret"
