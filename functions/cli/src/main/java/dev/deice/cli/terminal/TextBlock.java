package dev.deice.cli.terminal;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** A heading and its indented paragraphs. All text passes through {@link Printable}. */
final class TextBlock {
  private static final String GAP = "   ";
  private static final int USUAL_WIDTH = 48;

  private final StringBuilder text = new StringBuilder();
  private final String indent;

  TextBlock(String heading) {
    indent = "  ";
    text.append(Printable.of(heading)).append('\n');
  }

  /** Paragraphs without a heading. */
  TextBlock() {
    indent = "";
  }

  void paragraph(String... lines) {
    paragraph(List.of(lines));
  }

  void paragraph(List<String> lines) {
    if (!lines.isEmpty()) {
      text.append(text.isEmpty() ? "" : "\n");
      lines.forEach(
          line -> text.append((indent + Printable.of(line)).stripTrailing()).append('\n'));
    }
  }

  /** {@code alignment} has a character for each column: {@code <} for left, {@code >} for right. */
  void table(String alignment, List<List<String>> cells) {
    // Escaping makes a cell longer, so it comes before measuring.
    List<List<String>> rows =
        cells.stream().map(row -> row.stream().map(Printable::of).toList()).toList();
    int[] widths = IntStream.range(0, alignment.length()).map(at -> width(rows, at)).toArray();
    paragraph(rows.stream().map(row -> aligned(row, alignment, widths)).toList());
  }

  /** A cell far longer than most shifts its own row, and does not widen the others. */
  private static int width(List<List<String>> rows, int column) {
    int[] lengths = rows.stream().mapToInt(row -> row.get(column).length()).sorted().toArray();
    return Arrays.stream(lengths)
        .filter(length -> length <= Math.max(USUAL_WIDTH, 2 * lengths[lengths.length / 2]))
        .max()
        .orElse(0);
  }

  private static String aligned(List<String> row, String alignment, int[] widths) {
    var line = new StringBuilder();
    for (int column = 0; column < widths.length; column++) {
      String cell = row.get(column);
      String padding = " ".repeat(Math.max(0, widths[column] - cell.length()));
      line.append(alignment.charAt(column) == '<' ? cell + padding : padding + cell).append(GAP);
    }
    return line.toString();
  }

  @Override
  public String toString() {
    return text.toString();
  }
}
