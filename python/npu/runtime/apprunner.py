from tilewright.apprunner import AppRunner as AppRunner
from tilewright.running.buffer import PynqBuffer as PynqBuffer
