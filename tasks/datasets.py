"""The tasks of an export."""

from stenocode.datasets.export import folder, writing
from stenocode.tasks.kinds import local

check_folder = local("check-folder", folder.check)
write = local("write-datasets", writing.write)
