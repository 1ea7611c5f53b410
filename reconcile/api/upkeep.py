from .base import RegistryBase


class UpkeepMethods(RegistryBase):
    pass
