package com.hypixel.hytale.assetstore.map;

public abstract class BlockTypeAssetMap<T extends JsonAssetWithMap> {
    public abstract T getAsset(int index);
}
