from tilewright.running.buffer import PynqBuffer as PynqBuffer
from tilewright.running.runner import AppRunner as AppRunner
