from .base import RegistryBase


class MirrorMethods(RegistryBase):
    pass
