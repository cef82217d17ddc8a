#include "image/rvl.hpp"

#include <stdexcept>

namespace gam {

Plane<uint16_t> expand_rvl(const uint32_t* words, size_t count, int width, int height) {
  // A number is a series of nibbles, from the top of each word: a flag for more, and three bits.
  size_t position = 0;
  const auto next_number = [&] {
    uint32_t number = 0;
    for (int shift = 0; shift < 30 && position < 8 * count; shift += 3) {
      const uint32_t nibble = words[position / 8] >> (28 - 4 * (position % 8));
      ++position;
      number |= (nibble & 7) << shift;
      if (!(nibble & 8)) return number;
    }
    throw std::invalid_argument("the code ends early");
  };

  Plane<uint16_t> depth(width, height);
  uint16_t value = 0;
  for (size_t done = 0; done < depth.pixels.size();) {
    done += next_number();  // Holes.
    const size_t end = done + next_number();
    if (end > depth.pixels.size()) throw std::invalid_argument("the code overruns the image");
    while (done < end) {
      const uint32_t zigzag = next_number();
      value = uint16_t(zigzag & 1 ? value - (zigzag + 1) / 2 : value + zigzag / 2);
      depth.pixels[done++] = value;
    }
  }
  return depth;
}

}  // namespace gam
