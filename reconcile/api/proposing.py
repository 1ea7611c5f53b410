from .base import RegistryBase


class ProposalMethods(RegistryBase):
    pass
