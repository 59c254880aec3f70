"""A base class for tests that write dumps."""

import shutil
import tempfile
import uuid

from tailrace import debugging, version
from tailrace.test._case import TestCase


class DumpingCallbackTestBase(TestCase):
    """Gives each test an empty `dump_root` and a `tfdbg_run_id`, and cleans up after it."""

    def setUp(self) -> None:
        super().setUp()
        self.dump_root = tempfile.mkdtemp()
        self.tfdbg_run_id = str(uuid.uuid4())

    def tearDown(self) -> None:
        debugging.disable_check_numerics()
        debugging.experimental.disable_dump_debug_info()
        shutil.rmtree(self.dump_root, ignore_errors=True)
        super().tearDown()

    def _readAndCheckMetadataFile(self) -> None:
        with debugging.DebugEventsReader(self.dump_root) as reader:
            self.assertTrue(reader.tfdbg_run_id())
            self.assertEqual(reader.tensorflow_version(), version.VERSION)
            self.assertStartsWith(reader.tfdbg_file_version(), "debug.Event")
