import hashlib

from crossproof.workspace.cache.contents import Contents

ONE, OTHER = (hashlib.sha256(each).hexdigest() for each in (b"one", b"other"))


def test_a_learnt_hash_lasts_until_the_file_changes(tmp_path):
    contents, file = Contents(), tmp_path / "file"
    file.write_bytes(b"one")
    contents.learn(file, "as told")
    assert contents.of(file) == "as told"
    file.write_bytes(b"other")
    assert contents.of(file) == OTHER


def test_a_young_file_is_hashed_again(tmp_path):
    contents, file = Contents(), tmp_path / "file"
    for _ in range(20):
        for text in (b"one", b"two"):
            file.write_bytes(text)
            assert contents.of(file) == hashlib.sha256(text).hexdigest()


def test_a_file_matches_its_hash_and_only_no_file_matches_none(tmp_path):
    contents, file = Contents(), tmp_path / "file"

    def matching():
        return [each for each in (None, ONE, OTHER) if contents.matches(str(file), each)]

    assert matching() == [None]
    file.write_bytes(b"one")
    assert matching() == [ONE]
