"""Skills and the code graph."""

from typing import TYPE_CHECKING

from memkernel.front.handle import Handle

if TYPE_CHECKING:
    from memkernel.code.project import Code
    from memkernel.curation.skills.mirroring import Skills


class Coding(Handle):
    @property
    def skills(self) -> "Skills":
        """Procedures, by how lately they were used, and their mirror as SKILL.md folders."""
        from memkernel.curation.skills.mirroring import Skills

        return Skills(self._access)

    @property
    def code(self) -> "Code":
        """The definitions, imports and calls of the project's source files and notebooks."""
        from memkernel.code.project import Code

        return Code(self._access)
