"""Finds a model's files: beside the campaign, or on the Hugging Face hub."""

import re
from functools import cache
from pathlib import Path

from cobot_test.core.errors import InputError
from cobot_test.models.model_file import weight_files
from cobot_test.usercode.user_files import UserFiles

_ON_HUB = re.compile(r"hf:|https?://huggingface\.co/", re.IGNORECASE)
_FORMS = (
    re.compile(r"hf:(?://)?([^/@]+/[^/@]+)(?:@([^/]+))?/(.+)", re.IGNORECASE),
    re.compile(r"https?://[^/]+/([^/]+/[^/]+)/(?:blob|resolve)/([^/]+)/([^?]+).*", re.IGNORECASE),
)


def find_model(name: str, user_files: UserFiles) -> Path:
    """`name` is a path, ``hf://OWNER/REPOSITORY[@REVISION]/FILE``, or a file's page on the hub."""
    if name in user_files.copies or not _ON_HUB.match(name):
        return user_files.find(name)
    path = user_files.found.files[name] = _download(name)
    return path


def find_weights(name: str, user_files: UserFiles) -> dict[str, Path]:
    """The files that hold the weights of a large ONNX model. They lie beside it."""
    folder = name[: name.rfind("/") + 1]
    files = weight_files(find_model(name, user_files))
    return {file: find_model(folder + file, user_files) for file in files}


@cache
def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    parts = next(filter(None, (form.fullmatch(name) for form in _FORMS)), None)
    if parts is None:
        raise InputError(f"'{name}' names no file. Write hf://OWNER/REPOSITORY/FILE.")
    repository, revision, file = parts.groups()
    try:
        return Path(hf_hub_download(repository, file, revision=revision))
    except Exception as error:  # noqa: BLE001 - the hub's errors and its client's share no base
        why = " ".join(str(error.__cause__ or error).split())[:200].rstrip(".")
        raise InputError(
            f"'{file}' cannot be fetched from {repository} on the Hugging Face hub: {why}. Check "
            "the name and the network, set HF_TOKEN for a private model, or give a path."
        ) from None
