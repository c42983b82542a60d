#include <algorithm>
#include <cstdint>

#include <gtest/gtest.h>

static int16_t saturating_add(int16_t a, int16_t b) {
    return std::clamp<int32_t>(a + b, INT16_MIN, INT16_MAX);
}

TEST(SaturatingAdd, AddsSmallValues) { EXPECT_EQ(saturating_add(2, -5), -3); }

class AtTheLimit : public testing::TestWithParam<int16_t> {};

TEST_P(AtTheLimit, StaysThere) { EXPECT_EQ(saturating_add(GetParam(), GetParam()), GetParam()); }

INSTANTIATE_TEST_SUITE_P(BothEnds, AtTheLimit, testing::Values(INT16_MIN, INT16_MAX));
