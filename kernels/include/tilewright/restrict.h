// Included after the prelude by a counting build. Other builds drop `restrict`, but a core's compiler cannot
// overlap a loop's iterations without it.
#pragma once

#undef restrict
#undef __restrict
#undef __restrict__
#define restrict __restrict
