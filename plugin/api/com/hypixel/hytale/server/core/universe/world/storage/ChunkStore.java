package com.hypixel.hytale.server.core.universe.world.storage;

import com.hypixel.hytale.component.Ref;
import java.util.concurrent.CompletableFuture;

public class ChunkStore {
    public native CompletableFuture<Ref<ChunkStore>> getChunkSectionReferenceAsync(int x, int y, int z);
}
