package com.hypixel.hytale.server.core.asset.type.blocktype.config;

import com.hypixel.hytale.assetstore.map.BlockTypeAssetMap;
import com.hypixel.hytale.assetstore.map.JsonAssetWithMap;
import com.hypixel.hytale.protocol.BlockMaterial;

public class BlockType implements JsonAssetWithMap {
    public static native BlockTypeAssetMap<BlockType> getAssetMap();
    public native BlockMaterial getMaterial();
    public native int getDamageToEntities();
}
