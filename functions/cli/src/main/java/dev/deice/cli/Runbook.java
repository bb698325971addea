package dev.deice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The entries of docs/runbook.md, which the build copies into the jar. */
final class Runbook {
  private static final Pattern LINK = Pattern.compile("\\[([^]]+)]\\(([^)]+)\\)");

  /** {@code text} begins with a line that says what the code means. */
  record Entry(String section, String code, String text) {}

  private Runbook() {}

  static List<Entry> entries() {
    List<Entry> entries = new ArrayList<>();
    for (String section : read().replace("\r\n", "\n").split("(?m)^## ", -1)) {
      String[] parts = section.split("(?m)^### ", -1);
      for (int index = 1; index < parts.length; index++) {
        String[] entry = parts[index].split("\n", 2);
        entries.add(new Entry(parts[0].strip(), entry[0].strip(), plain(entry[1].strip())));
      }
    }
    return entries;
  }

  private static String plain(String markdown) {
    return LINK.matcher(markdown.replace("**", ""))
        .replaceAll(link -> Matcher.quoteReplacement(plain(link)));
  }

  /** A link within the page has a code as its text. */
  private static String plain(MatchResult link) {
    String target = link.group(2);
    return target.startsWith("#")
        ? link.group(1)
        : "%s (%s%s)".formatted(link.group(1), target.contains("://") ? "" : "docs/", target);
  }

  private static String read() {
    try (InputStream page = Runbook.class.getResourceAsStream("runbook.md")) {
      return new String(requireNonNull(page, "The jar lacks runbook.md.").readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
