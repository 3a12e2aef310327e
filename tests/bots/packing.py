"""Archives as different systems make them."""

import io
import tarfile
import zipfile

BOT = "from referee.bot import run\nrun(lambda view: view.legal[0])\n"


class _Unflagged(zipfile.ZipInfo):
    """A name in some encoding, with no flag to say which."""

    __slots__ = ("raw",)

    def _encodeFilenameFlags(self):
        return self.raw, self.flag_bits


def zipped(files, encoding=None, modes=None, method=zipfile.ZIP_DEFLATED, extra=b""):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in files.items():
            info = (_Unflagged if encoding else zipfile.ZipInfo)(name)
            if encoding:
                info.raw = name.encode(encoding)
            info.external_attr = (modes or {}).get(name, 0) << 16 | 0x20
            info.extra = extra
            archive.writestr(info, text, method)
    return packed.getvalue()


def tarred(files, mode="w:gz", **kinds):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode) as archive:
        for name, text in files.items():
            info = tarfile.TarInfo(name)
            info.size, info.type = len(text.encode()), kinds.get(name, tarfile.REGTYPE)
            archive.addfile(info, io.BytesIO(text.encode()))
    return packed.getvalue()


def with_field(packed, offset, value):
    """A zip with other bytes at this place in its index's first record."""
    place = packed.index(b"PK\1\2") + offset
    return packed[:place] + value + packed[place + len(value) :]
