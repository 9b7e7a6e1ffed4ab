package wayhold.plugin;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.hypixel.hytale.component.Ref;
import com.hypixel.hytale.protocol.BlockMaterial;
import com.hypixel.hytale.server.core.asset.type.blocktype.config.BlockType;
import com.hypixel.hytale.server.core.universe.world.World;
import com.hypixel.hytale.server.core.universe.world.chunk.section.BlockSection;
import com.hypixel.hytale.server.core.universe.world.chunk.section.FluidSection;
import com.hypixel.hytale.server.core.universe.world.spawn.ISpawnProvider;
import com.hypixel.hytale.server.core.universe.world.storage.ChunkStore;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/** Tells the gateway where a player could stand. */
final class Terrain {
    private static final long LOAD_SECONDS = 30;
    private static final Method SPAWN = Game.find(ISpawnProvider.class, "getSpawnPointAsync", World.class, UUID.class)
        .or(() -> Game.find(ISpawnProvider.class, "getSpawnPoint", World.class, UUID.class)).orElseThrow();

    private Terrain() {}

    /** The game too asks its provider off the world's thread, since it may wait for a chunk. */
    static String spawn(Action action) throws Exception {
        World world = action.nextWorld();
        UUID player = UUID.fromString(action.player);
        Object spawn = Game.call(SPAWN, world.getWorldConfig().getSpawnProvider(), world, player);
        if (spawn instanceof CompletableFuture<?> later) {
            spawn = later.get(LOAD_SECONDS, SECONDS);
        }
        return "done " + Game.numbers(Game.get(spawn, "getPosition"), Game.get(spawn, "getRotation"));
    }

    static String columns(Action action) throws Exception {
        World world = action.nextWorld();
        List<CompletableFuture<String>> columns = new ArrayList<>();
        while (action.words.hasNext()) {
            int x = (int) Math.floor(action.nextNumber()), z = (int) Math.floor(action.nextNumber());
            CompletableFuture<String> column = CompletableFuture.completedFuture("");
            for (int height = 0; height < Game.SECTIONS; height++) {
                CompletableFuture<String> letters = world.getChunkStore()
                    .getChunkSectionReferenceAsync(x >> 5, height, z >> 5)
                    .thenApplyAsync(section -> letters(section, x, z), world);
                column = column.thenCombine(letters, String::concat);
            }
            columns.add(column.orTimeout(LOAD_SECONDS, SECONDS));
        }
        StringBuilder answer = new StringBuilder("done");
        for (CompletableFuture<String> column : columns) {
            answer.append(' ').append(column.get().replaceFirst("(?<!a)a+$", ""));
        }
        return answer.toString();
    }

    /** From the bottom up: `a` is empty and `s` solid, if dry and harmless. Anything else is `h`. */
    private static String letters(Ref<ChunkStore> section, int x, int z) {
        BlockSection blocks = section.getStore().getComponent(section, BlockSection.getComponentType());
        FluidSection fluids = section.getStore().getComponent(section, FluidSection.getComponentType());
        StringBuilder letters = new StringBuilder();
        for (int y = 0; y < 32; y++) {
            BlockType type = BlockType.getAssetMap().getAsset(blocks == null ? 0 : blocks.get(x, y, z));
            if (type == null || type.getDamageToEntities() > 0 || (fluids != null && fluids.getFluidId(x, y, z) != 0)) {
                letters.append('h');
            } else {
                letters.append(type.getMaterial() == BlockMaterial.Solid ? 's' : 'a');
            }
        }
        return letters.toString();
    }
}
