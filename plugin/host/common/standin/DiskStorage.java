package standin;

import com.hypixel.hytale.component.Holder;
import com.hypixel.hytale.server.core.universe.playerdata.PlayerStorage;
import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/** The game's own storage, in {@code universe/players}. A proxy fits the early and the later interface alike. */
final class DiskStorage {
    private static final Path FOLDER = Path.of("universe", "players");

    static PlayerStorage open() throws IOException {
        Files.createDirectories(FOLDER);
        Class<?>[] faces = {PlayerStorage.class};
        return (PlayerStorage) Proxy.newProxyInstance(faces[0].getClassLoader(), faces, (proxy, method, arguments) ->
            switch (method.getName()) {
                case "load" -> CompletableFuture.supplyAsync(() -> load((UUID) arguments[0]));
                case "save" -> save((UUID) arguments[0], (Holder<?>) arguments[1]);
                case "getPlayers" -> list();
                default -> throw new UnsupportedOperationException(method.getName());
            });
    }

    /** A file that cannot be parsed gives way to the backup, and without one to a new player. */
    private static Holder<EntityStore> load(UUID player) {
        for (String ending : new String[] {".json", ".json.bak"}) {
            try {
                String text = Files.readString(FOLDER.resolve(player + ending));
                return EntityStore.REGISTRY.deserialize(BsonDocument.parse(text));
            } catch (IOException | IllegalArgumentException unreadable) {
                continue;
            }
        }
        return EntityStore.REGISTRY.deserialize(new BsonDocument());
    }

    private static CompletableFuture<Void> save(UUID player, Holder<?> holder) throws IOException {
        Path file = FOLDER.resolve(player + ".json");
        if (Files.exists(file)) {
            Files.move(file, FOLDER.resolve(player + ".json.bak"), StandardCopyOption.REPLACE_EXISTING);
        }
        Files.writeString(file, EntityStore.REGISTRY.serialize(new Holder<>(holder.saved)).toString());
        return CompletableFuture.completedFuture(null);
    }

    /** As much work on the calling thread as the game does, for a file that nothing reads. */
    static CompletableFuture<Void> saveAside(UUID player, Holder<EntityStore> holder) {
        String text = EntityStore.REGISTRY.serialize(holder).toString();
        Path folder = Path.of("timed-saves");
        boolean exists = Files.exists(folder);
        return CompletableFuture.runAsync(() -> {
            try {
                Files.writeString((exists ? folder : Files.createDirectories(folder)).resolve(player + ".json"), text);
            } catch (IOException failure) {
                throw new IllegalStateException(failure);
            }
        });
    }

    private static Set<UUID> list() throws IOException {
        try (Stream<Path> files = Files.list(FOLDER)) {
            return files.map(file -> file.getFileName().toString()).filter(name -> name.endsWith(".json"))
                .map(name -> UUID.fromString(name.replace(".json", ""))).collect(Collectors.toSet());
        }
    }
}
