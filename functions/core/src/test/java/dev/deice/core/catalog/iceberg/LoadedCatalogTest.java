package dev.deice.core.catalog.iceberg;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deice.core.catalog.CatalogEntry;
import dev.deice.core.catalog.CatalogVisitor;
import dev.deice.core.catalog.TableName;
import dev.deice.core.problem.DeiceException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.inmemory.InMemoryCatalog;
import org.apache.iceberg.inmemory.InMemoryFileIO;
import org.junit.jupiter.api.Test;

class LoadedCatalogTest implements CatalogVisitor {
  private final LoadedCatalog catalog =
      new LoadedCatalog(OddNames.class.getName(), "odd", Map.of(), new InMemoryFileIO());
  private final List<TableName> visited = new ArrayList<>();
  private final List<String> unread = new ArrayList<>();

  public static final class OddNames extends InMemoryCatalog {
    @Override
    public void initialize(String name, Map<String, String> properties) {
      super.initialize(name, properties);
      createNamespace(Namespace.of("a"));
      for (Namespace each :
          List.of(Namespace.empty(), Namespace.of("a.b"), Namespace.of("a", "b"))) {
        createNamespace(each);
        createTable(TableIdentifier.of(each, "t"), new Schema());
      }
    }

    @Override
    public List<Namespace> listNamespaces(Namespace parent) {
      return parent.isEmpty() ? List.of(Namespace.of("a.b"), Namespace.of("a", "b")) : List.of();
    }
  }

  @Test
  void aVisitReachesATableInNoNamespace() {
    catalog.visit(this);

    assertThat(visited).containsOnlyOnce(new TableName("", "t"));
    assertThat(catalog.pointer(new TableName("", "t"))).isPresent();
  }

  @Test
  void aVisitReportsATableThatAnotherOfTheSameNameHides() {
    catalog.visit(this);

    assertThat(unread).containsExactly("a.b.t");
  }

  @Override
  public void entry(CatalogEntry entry) {
    visited.add(entry.name());
  }

  @Override
  public void folder(TableName table, String location) {}

  @Override
  public void catalogFile(String location) {}

  @Override
  public void unread(String name, DeiceException failure) {
    unread.add(name);
  }
}
